import json
import shutil
import sys
import tempfile

request, scratch = json.load(sys.stdin), tempfile.mkdtemp()
try:
    for name, source in request["modules"]:
        with open("{}/{}.py".format(scratch, name), "w") as file:
            file.write(source)
    sys.path[0] = scratch
    __import__("probe").main(request, scratch)
finally:
    shutil.rmtree(scratch)
