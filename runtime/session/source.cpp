#include "runtime/session/source.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/option_names.h"

#include <algorithm>

namespace wavegate::session {

bool Source::isSize(const std::string &name) const {
  return std::ranges::find(sizeNames_, name) != sizeNames_.end();
}

int64_t Source::withinLimit(const std::string &name, int64_t value) const {
  return maxima_.contains(name) ? std::min(value, maxima_.at(name)) : value;
}

void Source::checkLimits(const Sizes &sizes) const {
  for (const auto &[name, max] : maxima_)
    sizes.requireAtMost(name, max, maximaOrigin_);
}

void Source::refuseEach(std::string_view what) {
  if (each())
    fail(Fault::Usage, "a program with 'each' runs in two parts, so it does not suit {}", what);
}

void Source::addDefines() {
  given_.add(options_.defines, {option("defines"), Fault::Usage});
  checkLimits(given_);
}

PlanSource::PlanSource(std::shared_ptr<const plan::Plan> plan, const SourceOptions &options,
                       bool isMadeForOptions)
    : Source(options), plan_(std::move(plan)) {
  if (options.isActive && !isMadeForOptions)
    fail(Fault::Usage,
         "{} needs the program, since a plan trusts each party's own work, and could "
         "be any circuit; each side compiles the source itself",
         option("security", "active"));
  if (!options.maxima.empty() || !options.optimises)
    fail(Fault::Usage, "{} applies to a program; a plan or a circuit is already compiled",
         options.optimises ? option("maxima") : option("optimise", "false"));
  for (const auto &[name, text] : options.fractions)
    fail(Fault::Usage, "{}: {} is already compiled",
         option("defines", fmt::format("{}={}", name, text)), plan_->program);
  for (const plan::Size &size : plan_->sizes) {
    sizeNames_.push_back(size.name);
    maxima_[size.name] = size.max;
  }
  for (const auto &[name, value] : options.defines)
    if (!maxima_.contains(name) && !plan_->constants.contains(name))
      fail(Fault::Usage, "{}: {} is already compiled, and has no size {}",
           option("defines", fmt::format("{}={}", name, value)), plan_->program, name);
  maximaOrigin_ = "the plan";
  filling_ = plan_->filling;
  given_.add(plan_->constants, {"the plan", Fault::Input});
  addDefines();
}

std::shared_ptr<Source> PlanSource::load(const std::filesystem::path &folder,
                                         const SourceOptions &options) {
  return std::make_shared<PlanSource>(std::make_shared<plan::Plan>(plan::loadPlan(folder)),
                                      options);
}

} // namespace wavegate::session
