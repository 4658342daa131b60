# How much worse than at HEAD `make check` lets a figure be. Another processor trains another model,
# much as another seed does, so the folds' figures get about twice the range of like training runs.
macro_f1: 0.03
by_sensor:
  thermal: {macro_f1: 0.05}
  visible: {macro_f1: 0.057}
  audio: {macro_f1: 0.076}
  radar: {accuracy: 0.04} # One trace of 27.
fused: {macro_f1: 0.037}
drone: {recall: 0.056, false_alarm_rate: 0.022}
empty_sky: {false_alarm_rate: 0.033}
calibration_error: 0.031
finder: {recall: 0.01} # No seed moves it; another processor's rounding may.
# In recordings and segments. These are a judgement: their range over seeds is not measured.
field:
  video:
    flyers_named: {count: 3}
    drones_found: {count: 2}
    empty_alarming: {count: 3}
    false_drone_segments: {segments: 2}
  sound:
    drones_found: {count: 3}
    empty_alarming: {count: 3}
    false_drone_segments: {segments: 3}
