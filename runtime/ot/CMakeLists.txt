wavegate_library(ot SOURCES base_ot.cpp cot.cpp iknp.cpp transpose.cpp PUBLIC wavegate_crypto)
