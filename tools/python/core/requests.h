// What Python asks for, as plain data, and the things that it names. Nothing is checked or opened
// until the work runs, so that every fault takes one way back.
#pragma once

#include "tools/python/core/call.h"
#include "tools/wavegate/driver/route.h"

namespace wavegate::python {

/// A verified plan.
struct Plan {
  std::shared_ptr<const plan::Plan> plan;
};

struct ProgramRequest {
  std::filesystem::path library;
  /// The file, or the name of `text`. With no path and no plan, a preparation holds the program.
  std::optional<std::filesystem::path> path;
  std::optional<std::string> text;
  std::optional<Plan> plan;
  plan::SizeValues defines;
  plan::SizeValues maxima;
  bool optimises = true;
  bool fairplay = false;
  std::string schedule;
  std::optional<uint32_t> tile;

  [[nodiscard]] driver::SourceOptions options() const;
  /// A source of the caller's own, or null for a preparation's.
  [[nodiscard]] std::shared_ptr<driver::Source>
  load(garble::Garbling garbling = garble::Garbling::WithInputs) const;
};

struct InputRequest {
  /// "none"; "file"; "json" or "fasta", in `content`; or "refused", with the reason in `content`.
  std::string form;
  std::shared_ptr<const SecretText> content;
  std::filesystem::path path;
  values::InputOptions options;

  /// `record` counts from 1, if this is one of several.
  [[nodiscard]] driver::InputReader reader(plan::Party party, size_t record = 0) const;
};

struct LinkRequest {
  std::filesystem::path key;
  std::string peer;
  std::string address;
  bool listens = false;

  /// Posts the address that it listens on, and a notice for each connection that it drops.
  [[nodiscard]] driver::Route open(double timeout, Call &call) const;
};

struct RunRequest {
  std::string device;
  unsigned threads = 0;
  unsigned streams = 0;
  double timeout = 0;
  std::optional<std::filesystem::path> prepare;
  std::optional<std::filesystem::path> prepared;

  [[nodiscard]] garble::Garbling garbling() const {
    return prepare ? garble::Garbling::BeforeInputs : garble::Garbling::WithInputs;
  }
};

} // namespace wavegate::python
