"""Commands and terminal output: parse, call one workflow, print."""
