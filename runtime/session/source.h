#pragma once

#include "runtime/plan/goal.h"
#include "runtime/plan/plan.h"
#include "runtime/session/sizes.h"
#include "runtime/support/diagnostic.h"

#include <filesystem>
#include <memory>

namespace wavegate::session {

struct SourceOptions {
  plan::SizeValues defines; ///< Sets sizes, and overrides a program's constants.
  plan::SizeValues maxima;  ///< These sizes stay symbolic even where their value is known.
  bool optimises = true;
  bool fairplay = false;
  /// Overrides constants that are decimals or floats, with literals such as "-0.5".
  std::map<std::string, std::string> fractions;
  /// For active security: the plan trusts no party's input or work, and `maxima` only bound sizes.
  bool isActive = false;
};

/// A verified plan, and what the compiler said of it.
struct Compiled {
  std::shared_ptr<const plan::Plan> plan;
  std::vector<Diagnostic> warnings;
  /// The loops of the program's own file that cannot stay rolled, by line, each with why.
  std::map<unsigned, std::string> unrolledLoops;
};

/// What the parties run: a program, which compiler/ implements, or a plan. Threads may share it.
class Source : public std::enable_shared_from_this<Source> {
public:
  /// Input fields, over these sizes.
  struct Interface {
    std::vector<plan::Field> fields;
    std::vector<std::string> sizeNames;
  };

  /// The program that runs first, on each record of one party. This source then takes each party's
  /// shares of those results.
  struct Each {
    std::shared_ptr<Source> source;
    plan::Party party;
    std::string countName;            ///< The size of this source that counts the records.
    std::vector<plan::Field> outputs; ///< An outline of this source's.
  };

  virtual ~Source() = default;

  [[nodiscard]] virtual std::optional<Each> each() { return std::nullopt; }
  /// Fails with Fault::Usage if there is an each(), which `what` cannot take.
  void refuseEach(std::string_view what);

  [[nodiscard]] const SourceOptions &options() const { return options_; }
  /// What is known before any input is read.
  [[nodiscard]] const Sizes &givenSizes() const { return given_; }
  /// The sizes that an input or the peer may set.
  [[nodiscard]] const std::vector<std::string> &sizeNames() const { return sizeNames_; }
  [[nodiscard]] bool isSize(const std::string &name) const;
  /// `value`, or the size's maximum if that is less.
  [[nodiscard]] int64_t withinLimit(const std::string &name, int64_t value) const;
  /// Fails if a value passes its maximum.
  void checkLimits(const Sizes &sizes) const;
  /// Of a program's tokens; empty for a plan that does not know its program.
  [[nodiscard]] const std::string &digest() const { return digest_; }
  /// Of the files of the circuits that a program imports, which digest() leaves out; or empty.
  [[nodiscard]] const std::string &circuitsDigest() const { return circuitsDigest_; }
  [[nodiscard]] std::optional<char> filling() const { return filling_; }

  /// The input fields over sizeNames(), or an outline of them; see values::inferSizes().
  [[nodiscard]] virtual std::vector<plan::Field> outlineInputs() = 0;
  /// The input fields at `sizes`, which must hold every size. They may be a guess: what is wrong
  /// with the program at these sizes does not last beyond the failure.
  [[nodiscard]] virtual Interface exactInputs(const Sizes &sizes) = 0;
  /// This program with further maxima; or this source, if those would change nothing.
  [[nodiscard]] virtual std::shared_ptr<Source> leavingOpen(const plan::SizeValues & /*maxima*/) {
    return shared_from_this();
  }
  /// Whether compile() heeds its goal. The two plans may still be equal.
  [[nodiscard]] virtual bool hasShallowPlan() const { return false; }
  /// Fails if the program is wrong, or lacks a size. Either goal gives the same inputs, outputs and
  /// sizes.
  [[nodiscard]] virtual Compiled compile(const Sizes &sizes,
                                         plan::Goal goal = plan::Goal::Size) = 0;

protected:
  explicit Source(SourceOptions options) : options_(std::move(options)) {}
  /// Comes last in a constructor.
  void addDefines();

  SourceOptions options_;
  Sizes given_;
  std::vector<std::string> sizeNames_;
  plan::SizeValues maxima_;
  std::string maximaOrigin_;
  std::string digest_;
  std::string circuitsDigest_;
  std::optional<char> filling_;
};

/// A plan, or a circuit that was read as one.
class PlanSource : public Source {
public:
  /// Fails with Fault::Usage if an option applies only to a program, or to a plan that was made
  /// here for these options.
  PlanSource(std::shared_ptr<const plan::Plan> plan, const SourceOptions &options,
             bool isMadeForOptions = false);
  /// Reads the folder of a plan.
  [[nodiscard]] static std::shared_ptr<Source> load(const std::filesystem::path &folder,
                                                    const SourceOptions &options = {});

  std::vector<plan::Field> outlineInputs() override { return plan_->inputs; }
  Interface exactInputs(const Sizes & /*sizes*/) override { return {plan_->inputs, sizeNames_}; }
  Compiled compile(const Sizes & /*sizes*/, plan::Goal /*goal*/ = plan::Goal::Size) override {
    return {plan_};
  }

private:
  std::shared_ptr<const plan::Plan> plan_;
};

} // namespace wavegate::session
