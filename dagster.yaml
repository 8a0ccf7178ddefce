# Read by `dagster dev` in this folder. A project has its own copy, in .dagster/.
telemetry: {enabled: false}
nux: {enabled: false}
