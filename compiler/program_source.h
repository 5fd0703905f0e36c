// The compiler as a session sees it.
#pragma once

#include "compiler/compile.h"
#include "compiler/grid_values.h"
#include "runtime/session/session.h"

#include <list>
#include <mutex>

namespace wavegate::compiler {

/// The latest plans, by all that went into them. Threads may share it.
class PlanCache {
public:
  [[nodiscard]] session::Compiled findOr(std::string_view ingredients,
                                         const std::function<session::Compiled()> &compile);

private:
  std::mutex mutex_;
  std::list<std::pair<std::string, session::Compiled>> latestFirst_;
};

struct Surroundings {
  /// Where an import is sought, in order, if it is not next to the importing file.
  std::vector<std::filesystem::path> libraryFolders;
  std::shared_ptr<PlanCache> cache = std::make_shared<PlanCache>();
};

/// An SFDL program. The functions that take sizes fail as compile() does.
class ProgramSource final : public session::Source {
public:
  /// `name` stands for its file, in messages and for imports.
  ProgramSource(std::filesystem::path name, std::string text, const session::SourceOptions &options,
                Surroundings surroundings, bool isOfEach = false);

  std::optional<Each> each() override;
  std::vector<plan::Field> outlineInputs() override;
  Interface exactInputs(const session::Sizes &sizes) override;
  std::shared_ptr<Source> leavingOpen(const plan::SizeValues &maxima) override;
  [[nodiscard]] bool hasShallowPlan() const override { return true; }
  session::Compiled compile(const session::Sizes &sizes,
                            plan::Goal goal = plan::Goal::Size) override;

  [[nodiscard]] const std::vector<std::filesystem::path> &importedFiles() const {
    return parsed_.importedFiles;
  }
  /// The compiler's warnings so far.
  [[nodiscard]] const std::vector<Diagnostic> &warnings() const { return diagnostics_.all(); }
  [[nodiscard]] std::string emitLlvm(const session::Sizes &sizes);
  [[nodiscard]] std::string dumpAfter(std::string_view pass, const session::Sizes &sizes,
                                      plan::Goal goal);
  [[nodiscard]] Trace trace(const session::Sizes &sizes);
  [[nodiscard]] std::vector<GridValues> computeGrids(const session::Sizes &sizes,
                                                     const GridQuery &query);

private:
  /// Gives the checked program to `use`, on a large stack and for one thread at a time.
  template <typename Use>
  auto withProgram(const session::Sizes &sizes, const Use &use);
  [[nodiscard]] frontend::CheckOptions checkOptionsAt(const session::Sizes &sizes) const;
  [[nodiscard]] std::shared_ptr<ProgramSource>
  copyWith(const session::SourceOptions &options) const;

  std::filesystem::path name_;
  std::string text_;
  Surroundings surroundings_;
  Effort effort_;
  plan::SizeValues open_; // The maxima of the sizes that stay symbolic even where they are known.
  std::recursive_mutex mutex_;
  frontend::Diagnostics diagnostics_;
  frontend::ParsedProgram file_;
  frontend::ParsedProgram parsed_; // That, or the program of its `each`.
  std::optional<Each> each_;
  std::optional<std::vector<plan::Field>> outline_;
};

/// A program, a plan or a circuit, which its content tells apart; or the name of a bundled program.
/// Fails if the file is unreadable or malformed, or if the options cannot apply to it.
[[nodiscard]] std::shared_ptr<session::Source> loadSource(const std::filesystem::path &path,
                                                          const session::SourceOptions &options,
                                                          const Surroundings &surroundings);

/// For a plan that is to be kept, in which a size of `maxima` stays open and a value would be lost.
void requireOpenOrFixed(const session::SourceOptions &options);

/// The plan at the sizes that the options give. Fails with Fault::Usage if it is to be shallow, and
/// the source is already compiled.
[[nodiscard]] session::Compiled compileToKeep(session::Source &source, plan::Goal goal);

/// Has a simulation compute the grids so named. It fails if `source` is not a program.
[[nodiscard]] session::InputWatch
watchGrids(session::Source &source, std::vector<std::string> names, std::vector<GridValues> &grids);

} // namespace wavegate::compiler
