# psql -f schema.sql && pgpour run jobs.yaml
# The order here does not matter: cooperatives run first, then farmers.
defaults:
  key: code
  trim: true
  rejects: bad-{job}.csv

jobs:
  harvests:
    load: data/harvest-*.csv
    into: harvest
    key: [farmer_id, campaign]
    lookup: {farmer_id: farmer.code}

  farmers:
    load: data/farmers.csv
    into: farmer
    lookup: {cooperative_id: cooperative.code}

  cooperatives:
    load: data/cooperatives.csv
    into: cooperative
