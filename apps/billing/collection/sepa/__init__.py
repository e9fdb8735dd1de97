"""The banks' formats and calendar. Nothing here touches the database."""
