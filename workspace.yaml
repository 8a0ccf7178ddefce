# Loads the project in $WHOGETS_PROJECT, or else the demo.
load_from:
  - python_module:
      module_name: whogets.pipelines.definitions
      location_name: whogets
