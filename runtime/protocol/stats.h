// What a party measures of a run.
#pragma once

#include "runtime/support/stopwatch.h"
#include "runtime/transport/link.h"

#include <string_view>

namespace wavegate::protocol {

struct Phase {
  double seconds = 0; ///< By the wall clock, as are all times here.
  transport::Traffic bytes;
};

/// Parts of the phases, on this side.
struct PartSeconds {
  double engineStart = 0;      ///< Of `setup`, beside `inputs`; or of `load`.
  double inputs = 0;           ///< Of `setup`: getting the labels of the inputs.
  double waitingForLink = 0;   ///< Of `tables`; a slower peer counts here too.
  double waitingForEngine = 0; ///< Of `tables`.
};

/// For how many seconds each of the three was busy with the tables, an engine's start-up
/// included. The run waits for the busiest. Both parties have the same figures.
struct Busy {
  double garbler = 0;
  double link = 0; ///< It had tables to send, and room to put them.
  double evaluator = 0;

  /// "garbler", "link" or "evaluator".
  [[nodiscard]] const char *most() const {
    return link >= std::max(garbler, evaluator) ? "link"
           : garbler > evaluator                ? "garbler"
                                                : "evaluator";
  }
};

/// Counted from the chunks that the engine was given.
struct Work {
  uint64_t slots = 0;
  uint64_t slices = 0;
  uint64_t andGates = 0;
  uint64_t gateBytes = 0; ///< As in plan::Cost.
};

struct RunStats {
  /// A string literal; "none" for a party that neither garbles nor evaluates.
  std::string_view device = "none";
  Work work;
  uint64_t labelBytes = 0;     ///< See garble::Engine.
  unsigned streams = 0;        ///< Zero if no tables travel.
  bool tablesWereHeld = false; ///< In GPU memory, before the online phase.

  Phase load;  ///< Of a prepared run only, whose other three phases are its online phase.
  Phase setup; ///< Until the input labels are in the engine.
  Phase tables;
  Phase outputs; ///< When preparing, this one stores the preparation.
  PartSeconds parts;
  Busy busy;

  /// Adds a later run on the same link.
  RunStats &operator+=(const RunStats &later);
  /// Adds the device, the memory and the waits of a garbling that ran beside any others.
  void addGarbling(const RunStats &own);

  /// The last three phases together.
  [[nodiscard]] Phase online() const {
    return {setup.seconds + tables.seconds + outputs.seconds,
            setup.bytes + tables.bytes + outputs.bytes};
  }
  [[nodiscard]] Phase total() const {
    return {load.seconds + online().seconds, load.bytes + online().bytes};
  }
};

} // namespace wavegate::protocol
