from osc.cli.main import main

main()
