"""The voyage record: all that one vessel took in, heard and answered, in MCAP files that survive a power cut."""
