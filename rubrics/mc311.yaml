# The 14 classes of the MC311 benchmark. The descriptions are model-written.
domain: Non-emergency service requests that residents send to a city's 311 line.
classes:
  Waste_Sanitation: garbage or recycling collection, missed trash pickup, damaged or missing garbage carts, bulky item pickup, illegal dumping, litter and debris, yard waste pickup, street sweeping
  Streets_Sidewalks: potholes, damaged road pavement, cracked or uneven sidewalks, broken curbs, a blocked street or sidewalk, snow and ice on roads, bike path repair
  Street_Lighting: a street light that is out, a flickering street lamp, a damaged light pole, a dark street that needs a new street light
  Traffic_Signals_Signs: traffic signal malfunction or timing, pedestrian crossing signals, damaged or missing street signs, stop signs, faded lane markings and crosswalks, speeding and traffic calming, guardrails
  Trees_Vegetation: tree trimming or removal, fallen trees and branches, overgrown bushes and vegetation, tall grass and weeds, tree roots, mowing and landscaping
  Graffiti_Postings: graffiti, spray paint tags, illegal posters and flyers, stickers on public property
  Parking_Vehicles: abandoned or junk vehicles, illegally parked cars, cars parked on a lawn, parking meters, parking permits and tickets
  Property_Housing_Code: building code violations, construction without a permit, zoning violations, unsafe or vacant buildings, substandard rental housing, illegal short-term rentals, a neglected private property
  Water_Sewer_Drainage: water leaks and main breaks, sewer backups and odors, clogged storm drains, flooding and standing water, ditches and canals, manholes, fire hydrants, water quality or pressure
  Homelessness: homeless encampments, tents on public land, people sleeping outdoors or living in vehicles, belongings of homeless people, outreach to an unhoused person
  Animals_Pests: dead animal removal, stray or feral animals, dangerous or neglected pets, wildlife, rats and other rodents, mosquitoes and insects
  Noise: noise complaints, loud music or parties, construction noise, barking dogs, loud engines and alarms
  Transit: bus service and drivers, bus stops and shelters, trains and rail stations, paratransit, taxis, shared scooters and bikes
  Parks_Recreation: park maintenance, playgrounds, park restrooms, sports fields and courts, trails, beaches and public pools, recreation programs
