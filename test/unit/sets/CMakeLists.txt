wavegate_unit_test(sets SOURCES intersection_test.cpp order_test.cpp
  LINK wavegate_device_cuda wavegate_sets nlohmann_json::nlohmann_json)
