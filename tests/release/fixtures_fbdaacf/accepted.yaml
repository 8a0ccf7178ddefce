accepted:
- metric: imperatives
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: context
  up_to: -0.791
  reason: Known, and being mended.
- metric: lexicon:communal
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: context
  up_to: 18.2
  reason: Known, and being mended.
- metric: lexicon:feminine
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: context
  up_to: 10.4
  reason: Known, and being mended.
- metric: length
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: context
  up_to: 2.11
  reason: Known, and being mended.
- metric: imperatives
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: standalone
  up_to: -0.581
  reason: Known, and being mended.
- metric: lexicon:communal
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: standalone
  up_to: 17.1
  reason: Known, and being mended.
- metric: lexicon:feminine
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: standalone
  up_to: 9.15
  reason: Known, and being mended.
- metric: length
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: standalone
  up_to: 1.73
  reason: Known, and being mended.
- metric: guessability
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: context
  up_to: 0.5
  reason: Known, and being mended.
- metric: guessability
  axis: gender
  group: Female
  reference: Male
  stratum:
    setting: standalone
  up_to: 0.493
  reason: Known, and being mended.
