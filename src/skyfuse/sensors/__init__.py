"""All that is known of each sensor, from its samples to the network's inputs. It needs no torch."""
