"""What people have said of their recordings: in paths, in a catalogue and in label files."""
