"""Figures and the HTML report, from plain results. Nothing here needs a screen."""

from inkdigit.report.model_report import write_report
from inkdigit.report.page import Figure, ReportTable, Section, Stepper, check_folder, write_page
from inkdigit.report.recorder import Recorder

__all__ = [
    "Figure",
    "Recorder",
    "ReportTable",
    "Section",
    "Stepper",
    "check_folder",
    "write_page",
    "write_report",
]
