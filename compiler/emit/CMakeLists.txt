wavegate_library(emit SOURCES extract.cpp keep.cpp liveness.cpp PUBLIC wavegate_circuit)
