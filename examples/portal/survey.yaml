# portal.yaml, with periods, a long form and reports. Its tables are in schema.sql and survey.sql.
title: {en: Cotton survey, fr: Enquête coton}
periods: # a stored period that is not listed is closed, and still in the reports
  2025-2026: {due: 2026-06-30}
  2024-2025: {closed: true}
datasets:
  deliveries:
    title: {en: Deliveries per farmer, fr: Livraisons par producteur}
    description:
      en: What each farmer delivered in a campaign, and to which cooperative.
      fr: Ce que chaque producteur a livré pendant une campagne, et à quelle coopérative.
    into: delivery
    key: [org, farmer, campaign]
    owner: org # filled from the account, never from the file
    period: campaign
    delete: true # members may delete their own rows
    lookup: {cooperative_id: cooperative.code}
    trim: true # spaces around a cell are not part of it
    fields:
      farmer:
        label: {en: Farmer, fr: Producteur}
        help: {en: The number on the farmer's card., fr: Le numéro de la carte du producteur.}
      campaign:
        label: {en: Campaign, fr: Campagne}
        help: {en: Such as 2025-2026., fr: Par exemple 2025-2026.}
      cooperative:
        label: {en: Cooperative, fr: Coopérative}
        help: {en: Such as SCOOP-00042., fr: Par exemple SCOOP-00042.}
        show: [name] # beside each code in the reference list
      area_ha: {label: {en: Area (ha), fr: Superficie (ha)}, aliases: [Superficie]}
      weight_kg: {label: {en: Weight (kg), fr: Poids (kg)}}
      delivered_on: {label: {en: Delivered on, fr: Date de livraison}}
    messages:
      area_positive: {en: The area must be above zero., fr: La superficie doit être supérieure à zéro.}
  season:
    title: {en: The season in figures, fr: La campagne en chiffres}
    description: {en: One form for each campaign., fr: Un formulaire par campagne.}
    into: season
    key: [org, campaign]
    owner: org
    period: campaign
    sections:
      - {title: {en: Fields, fr: Champs}, fields: [sown_ha, harvested_ha, rain]}
      - {title: {en: Buying, fr: Achats}, fields: [buying_began, buying_ended, price_per_kg]}
      - {title: {en: Ginning, fr: Égrenage}, fields: [gins_working, sells_organic, remarks]}
    fields:
      campaign: {label: {en: Campaign, fr: Campagne}}
      sown_ha: {label: {en: Area sown (ha), fr: Superficie semée (ha)}}
      harvested_ha: {label: {en: Area harvested (ha), fr: Superficie récoltée (ha)}}
      rain: {label: {en: Rain, fr: Pluie}}
      buying_began: {label: {en: Buying began, fr: Début des achats}}
      buying_ended: {label: {en: Buying ended, fr: Fin des achats}}
      price_per_kg: {label: {en: Price per kg, fr: Prix au kg}}
      gins_working: {label: {en: Gins working, fr: Usines en marche}}
      sells_organic: {label: {en: Sells organic cotton, fr: Vend du coton biologique}}
      remarks: {label: {en: Remarks, fr: Remarques}}
    messages:
      harvested_within_sown: {en: More cannot be harvested than was sown., fr: On ne peut pas récolter plus qu’on n’a semé.}
      buying_in_order: {en: Buying cannot end before it begins., fr: Les achats ne peuvent pas finir avant de commencer.}
reports:
  production:
    title: {en: Production by campaign, fr: Production par campagne}
    dataset: deliveries
    by: [campaign]
    filters: [cooperative.region]
    labels: {cooperative.region: {en: Region, fr: Région}}
    measures:
      weight: {sum: weight_kg, label: {en: Weight (kg), fr: Poids (kg)}}
      area: {sum: area_ha, label: {en: Area (ha), fr: Superficie (ha)}, decimals: 0}
      yield: {ratio: [weight, area], label: {en: Yield (kg/ha), fr: Rendement (kg/ha)}}
    chart: line
  shares:
    title: {en: Harvest by organisation, fr: Récolte par organisation}
    dataset: deliveries
    by: [campaign, org]
    measures:
      weight: {sum: weight_kg, label: {en: Weight (kg), fr: Poids (kg)}}
    chart: stacked
  regions:
    title: {en: Deliveries by region, fr: Livraisons par région}
    dataset: deliveries
    by: [cooperative.region, org]
    measures:
      deliveries: {count: rows, label: {en: Deliveries, fr: Livraisons}}
    chart: stacked
  months:
    title: {en: Deliveries by month, fr: Livraisons par mois}
    dataset: deliveries
    by: [delivered_on.month]
    measures:
      weight: {sum: weight_kg, label: {en: Weight (kg), fr: Poids (kg)}}
    chart: bar
  prices:
    title: {en: Price paid to farmers, fr: Prix payé aux producteurs}
    dataset: season
    by: [campaign, org]
    measures:
      price: {avg: price_per_kg, label: {en: Price per kg, fr: Prix au kg}}
    chart: line
