"""The `marine-perception` command. The only code that prints and exits."""
