# From a city's own category to the 14 classes. The first rule that fires wins, so the specific come first.
# A category that no rule matches is left out, counted and named. These rules are model-written.
- name: homelessness
  class: Homelessness
  any: [homeless*, encampment, unhoused, unsheltered, tent]
- name: transit
  class: Transit
  any: [bus, transit, muni, taxi, scooter, bike share, paratransit, light rail, subway]
- name: animals
  class: Animals_Pests
  any: [animal, wildlife, pet, dog, cat, feral, rodent, rat, mosquito, pest, insect, bee, crow, bed bug]
- name: noise
  class: Noise
  any: [noise, noisy, loud]
- name: graffiti and postings
  class: Graffiti_Postings
  any: [graffiti, posting, illegal sign, bandit sign]
- name: parks departments
  class: Parks_Recreation
  any: [rpd, recreation, rec]
- name: building departments
  class: Property_Housing_Code
  any: [building inspection, short term rental]
- name: routed to a department, whatever the topic
  exclude: true
  any: [general request]
- name: construction sites, zoning and sign permits
  class: Property_Housing_Code
  any: [construction site, zoning, ordinance, temporary sign*, sign violation, sign without, sidewalk cafe, swimming pool]
- name: drainage, sewers and water
  class: Water_Sewer_Drainage
  any: [water, sewer, wastewater, stormwater, drain*, stormdrain, flood*, catch basin, manhole, hydrant, culvert,
        ditch, canal, stream, waterway, erosion, pipe, pump, backup, overflow, leak, spill, low pressure,
        sink hole, sinkhole, cave in]
  unless: [garbage, trash, mowing, vegetation]
- name: new construction
  class: Property_Housing_Code
  any: [new construction]
- name: signals, signs and markings
  class: Traffic_Signals_Signs
  any: [traffic, signal, sign, striping, restriping, marking, crosswalk, guardrail, speeding, school zone,
        sight, blind]
- name: street lights
  class: Street_Lighting
  any: [streetlight, light, lighting, lamp]
- name: vehicles and parking
  class: Parking_Vehicles
  any: [parking, vehicle, car, rpp, color curb, towing]
  unless: [registration]
- name: trees and vegetation
  class: Trees_Vegetation
  any: [tree, limb, vegetation, grass, weed, mowing, overgrow*, excessive growth, brush, leaf, garden, land clearing]
- name: waste
  class: Waste_Sanitation
  any: [garbage, trash, recycl*, waste, refuse, litter, debris, dumping, landfill*, bulk*, cart, sweeping, sanitation,
        cleaning, junk, white goods, handpile]
- name: parks
  class: Parks_Recreation
  any: [park, playground, trail, beach]
- name: buildings and housing
  class: Property_Housing_Code
  any: [building, housing, rental, code, property, properties, fence, inspection, vacant, blocked exit, smoke detector,
        overcrowding, sfha]
- name: streets and sidewalks
  class: Streets_Sidewalks
  any: [pothole, street, road, roadway, sidewalk, curb, pavement, shoulder, driveway, gravel, barricade, snow, bike path,
        grading, ada, accessibility, right of way]
- name: administration and catch-alls
  exclude: true
  any: [other, general, request, feedback, question, status, information, follow up, followup, callback, outbound, permit,
        license, registration, utility, utilities, police, crime, emergency, assistance, holiday, thanks, business, city]
