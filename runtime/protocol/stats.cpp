#include "runtime/protocol/stats.h"

namespace wavegate::protocol {

RunStats &RunStats::operator+=(const RunStats &later) {
  device = later.device;
  labelBytes = std::max(labelBytes, later.labelBytes);
  streams = std::max(streams, later.streams);
  for (const auto count : {&Work::slots, &Work::slices, &Work::andGates, &Work::gateBytes})
    work.*count += later.work.*count;
  for (const auto phase :
       {&RunStats::load, &RunStats::setup, &RunStats::tables, &RunStats::outputs})
    this->*phase = {(this->*phase).seconds + (later.*phase).seconds,
                    (this->*phase).bytes + (later.*phase).bytes};
  for (const auto seconds : {&PartSeconds::engineStart, &PartSeconds::inputs,
                             &PartSeconds::waitingForLink, &PartSeconds::waitingForEngine})
    parts.*seconds += later.parts.*seconds;
  for (const auto seconds : {&Busy::garbler, &Busy::link, &Busy::evaluator})
    busy.*seconds += later.busy.*seconds;
  return *this;
}

void RunStats::addGarbling(const RunStats &own) {
  device = own.device;
  labelBytes += own.labelBytes;
  streams += own.streams;
  for (const auto part :
       {&PartSeconds::engineStart, &PartSeconds::waitingForLink, &PartSeconds::waitingForEngine})
    parts.*part = std::max(parts.*part, own.parts.*part);
  for (const auto part : {&Busy::garbler, &Busy::link, &Busy::evaluator})
    busy.*part = std::max(busy.*part, own.busy.*part);
}

} // namespace wavegate::protocol
