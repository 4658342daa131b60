# How much worse than at HEAD `make check` lets a figure be. Another processor trains another model,
# much as another seed does, so each gets four times its deviation in metrics/seeds.json.
# A few seeds can agree by luck, so none gets less than the floor that is named beside it.
macro_f1: 0.035
by_sensor:
  thermal: {macro_f1: 0.05} # One scene's answers can move it by 0.03.
  visible: {macro_f1: 0.07}
  audio: {macro_f1: 0.103}
  radar: {accuracy: 0.075} # Two traces.
fused: {macro_f1: 0.039}
drone: {recall: 0.035, false_alarm_rate: 0.016} # Ten recordings each.
empty_sky: {false_alarm_rate: 0.03}
calibration_error: 0.025 # About its own size.
finder: {recall: 0.01} # No seed moves it; another processor's rounding may.
field: # Three recordings or segments.
  video:
    flyers_named: {count: 4}
    drones_found: {count: 3}
    empty_alarming: {count: 3}
    false_drone_segments: {segments: 3}
  sound:
    drones_found: {count: 7}
    empty_alarming: {count: 5}
    false_drone_segments: {segments: 3}
