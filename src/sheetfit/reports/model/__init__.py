"""The description of a report, apart from where and how it is shown."""
