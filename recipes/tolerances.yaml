# How much worse than at HEAD `make check` lets a figure be. Another processor trains another model,
# much as another seed does, so each gets four times its deviation in metrics/seeds.json.
# A few seeds can agree by luck, so none gets less than the floor that is named beside it.
macro_f1: 0.035 # About what one scene can move a sensor by.
by_sensor: # Twice that.
  thermal: {macro_f1: 0.06}
  visible: {macro_f1: 0.06}
  audio: {macro_f1: 0.06}
  radar: {accuracy: 0.086}
fused: {macro_f1: 0.035} # As for all recordings, like the next two.
transformer: {control: {long_scenes: {after: 0.035}}}
tracking: {idf1: 0.035}
drone: {recall: 0.035, false_alarm_rate: 0.017} # Ten recordings each.
empty_sky: {false_alarm_rate: 0.03} # About its own size.
calibration_error: 0.053
detector: {recall: 0.01} # No seed moves it; another processor's rounding may.
field: # Three recordings or segments.
  video:
    flyers_named: {count: 3}
    drones_found: {count: 3}
    empty_alarming: {count: 5}
    false_drone_segments: {segments: 3}
  sound:
    drones_found: {count: 4}
    empty_alarming: {count: 7}
    false_drone_segments: {segments: 3}
