"""The command line: it turns a command into library calls, which it imports only when needed."""
