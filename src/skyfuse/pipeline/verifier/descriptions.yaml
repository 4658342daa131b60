# What the verifier compares a picture with. Each subject is put into each of the forms.
# A class that is not listed is described by its name.
forms:
  - a photo of {}.
  - a blurry photo of {}.

subjects:
  airplane:
    - an airplane
    - an airliner flying in the sky
    - a jet seen from below
    - a small propeller plane in flight
    - a fighter jet
    - a glider
    - an airplane with a contrail
    - the silhouette of an airplane
    - airplanes flying in formation
  bird:
    - a bird
    - a bird in flight
    - a flying seagull
    - a crow flying
    - an eagle soaring
    - flying geese
    - a pigeon flying
    - the silhouette of a flying bird
    - a flock of birds in the sky
  drone:
    - a quadcopter
    - a quadcopter drone flying in the sky
    - a white quadcopter with four propellers
    - a small grey camera drone hovering
    - a hexacopter drone in flight
    - a racing quadcopter
    - a quadcopter flying in front of trees
    - a quadcopter flying in front of a building
    - the silhouette of a quadcopter
  helicopter:
    - a helicopter
    - a helicopter flying in the sky
    - a rescue helicopter
    - a military helicopter
    - a helicopter seen from below
    - the silhouette of a helicopter
  background:
    # The sky and its weather
    - an empty blue sky
    - clouds
    - a grey overcast sky
    - a small cloud
    - a sunset
    - the sun
    - the moon
    - a starry night sky
    - lightning
    - fireworks
    - fog
    - smoke
    - falling snow
    - rain
    - raindrops on a lens
    - a lens flare
    # Land and water. A picture that was taken by a drone does not show one.
    - a landscape
    - an aerial drone view of a landscape
    - an aerial drone view of a city
    - an aerial drone view of a road
    - mountains
    - a field
    - grass
    - gravel
    - a forest
    - a tree
    - branches and leaves against the sky
    - a palm tree
    - flowers
    - the sea
    - a beach
    - a river
    - a waterfall
    - a rock
    # What is built
    - a city skyline
    - a city at night
    - a building
    - a roof
    - a window
    - a wall
    - a chimney
    - a tower
    - a bridge
    - a fence
    - a room
    - furniture
    - a ceiling fan
    - a pole
    - a street lamp
    - a light at night
    - a traffic light
    - a road sign
    - a security camera
    - an antenna
    - a weather vane
    - power lines
    - a crane
    - a wind turbine
    - a flag
    - an empty runway
    # What moves on the ground
    - a street with traffic
    - a traffic camera view of a junction
    - a motorway
    - a car park
    - a road
    - road markings
    - a car
    - a car seen from above
    - a car's headlights
    - a wheel
    - a van
    - a truck
    - a bus
    - a train
    - a tractor
    - a motorcycle
    - a cyclist
    - a boat
    - a person
    - people walking
    - a pedestrian seen from above
    - a face
    - a hand
    - an umbrella
    - a dog
    - a cat
    - cattle
    - a spider web
    - an insect
    # Nothing in particular
    - a shadow
    - a white spot
    - a dark smudge
    - noise
    - a plain surface
    - darkness
    - text and numbers
    - a logo
    - crosshairs
