// Notes that a reader adds to messages.
