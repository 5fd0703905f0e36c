wavegate_library(transport
  SOURCES acceptor.cpp alarm.cpp connection.cpp connector.cpp control.cpp data_connection.cpp duplex.cpp
    endpoint.cpp keys.cpp link.cpp socket.cpp stream.cpp tls_policy.cpp
  PUBLIC wavegate_membership wavegate_support Threads::Threads
  PRIVATE wavegate_crypto OpenSSL::SSL)
