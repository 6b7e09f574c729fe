"""Finding data on a sheet: a column's header, and the role of each row under it."""

from sheetfit.data.detection.headers import Headers as Headers
from sheetfit.data.detection.headers import heading_of as heading_of
from sheetfit.data.detection.headers import is_in_summary as is_in_summary
from sheetfit.data.detection.sources import DataRange as DataRange
from sheetfit.data.detection.sources import find_data as find_data
from sheetfit.data.detection.sources import rows_above as rows_above
from sheetfit.data.detection.sources import rows_below as rows_below
from sheetfit.data.detection.sources import with_added_rows as with_added_rows
