"""One model per command, which gives its flags, its --config file and its form in the UI."""
