"""The report of a stitched site: one HTML file that needs no network."""

from onward.report.html.page import REPORT_NAME, summary_html, write_report

__all__ = ["REPORT_NAME", "summary_html", "write_report"]
