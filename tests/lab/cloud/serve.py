"""Serve one OpenStack service on loopback and log its requests: serve.py SERVICE."""

import eventlet

eventlet.monkey_patch()  # must come before every other import
# ruff: noqa: E402

import datetime
import logging
import os
import socket
import sys
import urllib.parse

import eventlet.wsgi
import layout
import services

REQUEST_LOGS = {
    "public": layout.LAB_DIR / "requests.log",
    "internal": layout.LAB_DIR / "logs" / "internal-requests.log",
}


def with_request_log(app, service, log_path, delay_s):
    """Append "time service method path status" before each response is sent."""

    def logged_app(environ, start_response):
        if delay_s:
            eventlet.sleep(delay_s)
        # Routing rewrites these, so read them first.
        method, path = environ["REQUEST_METHOD"], urllib.parse.quote(environ["PATH_INFO"])
        if environ.get("QUERY_STRING"):
            path += "?" + environ["QUERY_STRING"]

        def log_and_start(status, headers, exc_info=None):
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
            with log_path.open("a") as log:
                log.write(f"{now} {service} {method} {path} {status.split()[0]}\n")
            return start_response(status, headers, exc_info)

        return app(environ, log_and_start)

    return logged_app


def main(service):
    # Listen first: a port in use fails at once, and a service that starts sooner
    # than one it needs simply waits for its first answer.
    listeners = {
        interface: eventlet.listen(
            (layout.HOST, layout.port(service, interface)), backlog=1024, reuse_port=False
        )
        for interface in REQUEST_LOGS
    }
    del sys.argv[1:]  # some of the services parse the command line themselves
    logging.getLogger("oslo_messaging.rpc.client").setLevel(logging.ERROR)  # deprecation noise
    app = getattr(services, service)(layout.config_file(service))

    pool = eventlet.GreenPool()
    for interface, listener in listeners.items():
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        delay_s = float(os.environ["LAB_DELAY_SECONDS"]) if interface == "public" else 0
        logged_app = with_request_log(app, service, REQUEST_LOGS[interface], delay_s)
        pool.spawn(eventlet.wsgi.server, listener, logged_app, log_output=False, debug=False)
    layout.ready_file(service).touch()
    pool.waitall()


if __name__ == "__main__":
    main(sys.argv[1])
