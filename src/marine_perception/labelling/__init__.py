"""From a recording to a labelled data set, by naming each track once.

    following -> scans on disk -> things -> page -> the user's names -> matching -> marking -> data_set

`folder` holds the steps together.
"""
