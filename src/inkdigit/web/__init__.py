"""The local web app: draw a digit, watch a network learn, check a sheet.

`inkdigit.web.server.serve` runs it. Nothing is imported here, so that a training process starts
without the web framework.
"""
