"""What a report says, apart from where and how it is shown."""
