"""From recordings on disk to the events and folds that training uses."""
