#pragma once

#include "compiler/frontend/frontend.h"

namespace wavegate::test {

/// Each party's inputs or outputs, as compact JSON. Empty or "null" for none.
struct Values {
  std::string alice;
  std::string bob;
};

/// Parses with Fairplay's meanings, checks and interprets `source`.
/// Symbolic sizes take the values in `sizes`.
Values run(const std::string &source, const Values &inputs = {},
           const frontend::CheckOptions &options = {}, const std::vector<int64_t> &sizes = {});

/// Every error that `source` draws, without Fairplay's meanings.
std::string diagnose(const std::string &source, const frontend::CheckOptions &options = {});

/// A program whose `body` computes `output.alice`, of type `result`. Alice's input is `a` and
/// Bob's is `b`, both of type `operand`.
std::string programOf(const std::string &result, const std::string &body,
                      const std::string &declarations = "", const std::string &operand = "Int<8>");

/// Runs the program in `folder` on its cases.json. Returns, for each case, the outputs and the
/// expected outputs, in one form.
std::vector<std::pair<std::string, std::string>> runCases(const std::filesystem::path &folder);

} // namespace wavegate::test
