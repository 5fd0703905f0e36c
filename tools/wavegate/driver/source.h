#pragma once

#include "runtime/garble/scheme.h"
#include "runtime/plan/plan.h"
#include "runtime/prepared/preparation.h"
#include "runtime/values/input.h"
#include "tools/wavegate/driver/sizes.h"

#include <filesystem>
#include <memory>

namespace wavegate::compiler {
struct Trace;
}

namespace wavegate::driver {

struct SourceOptions {
  plan::SizeValues defines; ///< -D.
  plan::SizeValues maxima;  ///< --max: these sizes stay symbolic even where their value is known.
  std::vector<std::filesystem::path> libraryFolders;
  schedule::Tiling tiling;
  bool optimises = true;
  bool fairplay = false;
  garble::Garbling garbling = garble::Garbling::WithInputs;
};

/// The grids to show, and the run to show them for.
struct GridQuery {
  std::span<const std::string> names;
  std::span<const int64_t> sizes; ///< The symbolic ones.
  const SecretBits &alice;
  const SecretBits &bob;
};

/// One wire at every position of its grid.
struct GridTable {
  std::string name; ///< Such as "d.cost".
  std::string text; ///< Whole lines.
  std::string json; ///< Lists of lists, by the indices in order.
};

/// What the user named as SOURCE: a program, a plan or a circuit. One thread at a time may use it.
class Source : public std::enable_shared_from_this<Source> {
public:
  /// Tells the kind by the content. Fails if the file is unreadable or malformed, or if the options
  /// cannot apply to it.
  [[nodiscard]] static std::shared_ptr<Source> load(const std::filesystem::path &path,
                                                    const SourceOptions &options);
  /// A program. `name` stands for its file, in messages and for imports.
  [[nodiscard]] static std::shared_ptr<Source>
  fromText(std::string text, const std::filesystem::path &name, const SourceOptions &options);
  /// A verified plan, which any number of sources may share.
  [[nodiscard]] static std::shared_ptr<Source> fromPlan(std::shared_ptr<const plan::Plan> plan,
                                                        const SourceOptions &options);
  /// The plan that a preparation holds, at its sizes. Fails if one of `defines` contradicts them.
  [[nodiscard]] static std::shared_ptr<Source> load(const prepared::Preparation &preparation,
                                                    const plan::SizeValues &defines);
  virtual ~Source() = default;

  /// What is known before any input is read.
  [[nodiscard]] const Sizes &givenSizes() const { return given_; }
  [[nodiscard]] schedule::Tiling tiling() const { return tiling_; }
  [[nodiscard]] garble::Garbling garbling() const { return garbling_; }
  /// The sizes that an input or the peer may set.
  [[nodiscard]] const std::vector<std::string> &sizeNames() const { return sizeNames_; }
  [[nodiscard]] bool isSize(const std::string &name) const;
  /// Of a program's tokens; empty for a plan or a circuit.
  [[nodiscard]] const std::string &digest() const { return digest_; }

  /// A party's input fields, or an outline of them; see values::inferSizes().
  [[nodiscard]] std::vector<plan::Field> inputsOf(plan::Party party);
  [[nodiscard]] bool takesInput(plan::Party party);
  /// Adds the sizes that a party's input fixes. Fails if they conflict or pass a maximum.
  /// `inputName` is for that message, if not "Alice's input".
  void addInputSizes(plan::Party party, const values::Document &input, Sizes &sizes,
                     const std::optional<std::string> &inputName = {});
  /// The bits of an input that has padding, which has passed addInputSizes(). Reading it takes a
  /// time that follows its true length, so this is for before the parties meet.
  [[nodiscard]] SecretBits encodePadded(plan::Party party, const values::Document &input);
  /// For a stored plan that does not name the filling of the program that it was compiled from.
  void adoptFilling(const Source &program) { filling_ = filling_ ? filling_ : program.filling_; }
  /// Fails if a value passes its maximum.
  void checkLimits(const Sizes &sizes) const;

  /// What a program imports, at any depth.
  [[nodiscard]] virtual std::vector<std::filesystem::path> importedFiles() const { return {}; }
  /// The same program with further maxima; or this source, if those would change nothing.
  [[nodiscard]] virtual std::shared_ptr<Source> leavingOpen(const plan::SizeValues & /*maxima*/) {
    return shared_from_this();
  }
  /// The verified plan for these sizes. Fails if the program is wrong, or lacks a size.
  [[nodiscard]] virtual std::shared_ptr<const plan::Plan> compile(const Sizes &sizes) = 0;
  /// Fails as compile() does, and with Fault::Usage for anything but a program.
  [[nodiscard]] virtual std::string emitLlvm(const Sizes &sizes) = 0;
  [[nodiscard]] virtual std::string dumpAfter(std::string_view pass, const Sizes &sizes) = 0;
  /// Computed in the clear. Fails likewise.
  [[nodiscard]] virtual std::vector<GridTable> tabulate(const Sizes &sizes,
                                                        const GridQuery &query) = 0;
  /// Where a program's gates come from; null for a plan or a circuit. Fails as compile() does.
  [[nodiscard]] virtual std::shared_ptr<const compiler::Trace> trace(const Sizes & /*sizes*/) {
    return nullptr;
  }
  /// The compiler's warnings so far, as whole lines.
  [[nodiscard]] virtual std::string warnings() const { return {}; }

protected:
  /// The input fields, or an outline of them, over sizeNames().
  [[nodiscard]] virtual const std::vector<plan::Field> &inputs() = 0;

  /// The input fields at givenSizes(), over the sizes that stay symbolic.
  struct ExactInputs {
    std::vector<plan::Field> fields;
    std::vector<std::string> sizeNames;
  };
  [[nodiscard]] virtual ExactInputs exactInputs() = 0;

  Sizes given_;
  std::optional<char> filling_;
  std::vector<std::string> sizeNames_;
  plan::SizeValues maxima_;
  const char *maximaOrigin_ = "--max";
  std::string digest_;
  schedule::Tiling tiling_;
  garble::Garbling garbling_ = garble::Garbling::WithInputs;

private:
  void checkPadding(char pad) const;
  static std::shared_ptr<Source> configured(std::shared_ptr<Source> source,
                                            const SourceOptions &options);

  std::optional<ExactInputs> exactInputs_;
};

} // namespace wavegate::driver
