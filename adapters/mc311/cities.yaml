# The portals and fields that the release's collector used. `id` and `time` may be missing from a portal.
Auburn_WA:
  {socrata: "https://data.auburnwa.gov/resource/bduj-5afh.json"}
BatonRouge:
  {socrata: "https://data.brla.gov/resource/7ixm-mnvx.json",
   text: comments, category: typename, id: [requestid, id], time: [datetimeinit, createdate]}
Bloomington:
  {socrata: "https://data.bloomington.in.gov/resource/aw6y-t4ix.json"}
Gainesville:
  {socrata: "https://data.cityofgainesville.org/resource/78uv-94ar.json", category: request_type, id: id, time: created}
Honolulu:
  {socrata: "https://data.honolulu.gov/resource/jdy7-ftwe.json", category: request_type, time: created_at}
Richmond:
  {socrata: "https://data.richmondgov.com/resource/vgg4-hjn8.json", category: category, id: id, time: createdat}
SanFrancisco:
  {open311: "https://mobile311.sfgov.org/open311/v2"}
