wavegate_library(session
  SOURCES chooser.cpp consent.cpp foreseen_inputs.cpp gathering.cpp holdings.cpp intersection.cpp
    job_list.cpp local_run.cpp negotiation.cpp party.cpp protocols.cpp records.cpp route.cpp
    session.cpp sizes.cpp source.cpp tokens.cpp
  PUBLIC wavegate_protocol wavegate_storage wavegate_values
  PRIVATE wavegate_clear wavegate_plan_views OpenSSL::SSL)
target_compile_definitions(wavegate_session PRIVATE WAVEGATE_VERSION="${PROJECT_VERSION}")
