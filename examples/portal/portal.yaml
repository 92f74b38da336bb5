# Types, required fields and rules come from the table. A dataset also takes any of load's options.
title: {en: Cotton survey, fr: Enquête coton}
datasets:
  deliveries:
    title: {en: Deliveries per farmer, fr: Livraisons par producteur}
    description:
      en: What each farmer delivered in a campaign, and to which cooperative.
      fr: Ce que chaque producteur a livré pendant une campagne, et à quelle coopérative.
    into: delivery
    key: [org, farmer, campaign]
    owner: org # filled from the account, never from the file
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
