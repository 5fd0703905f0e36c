#include "tools/wavegate/driver/job.h"

#include "runtime/values/output.h"

namespace wavegate::driver {

std::vector<int64_t> bindSizes(const plan::Plan &plan, const Sizes &sizes, UnsetSize unset) {
  std::vector<int64_t> values;
  for (const plan::Size &size : plan.sizes) {
    const auto found = sizes.values().find(size.name);
    if (found == sizes.values().end() && unset == UnsetSize::Fails)
      fail(Fault::Usage, "nothing sets the size {0}; give -D {0}=VALUE", size.name);
    values.push_back(found == sizes.values().end() ? size.max : found->second);
  }
  return values;
}

Job::Job(Source &source, const Sizes &sizes, UnsetSize unset)
    : plan_(source.compile(sizes)), sizes_(bindSizes(*plan_, sizes, unset)),
      garbled_(*plan_, sizes_, {.tiling = source.tiling(), .garbling = source.garbling()}) {}

plan::SizeValues Job::publicValues() const {
  plan::SizeValues values = plan_->constants;
  for (size_t i = 0; i < sizes_.size(); ++i)
    values[plan_->sizes[i].name] = sizes_[i];
  return values;
}

SecretBits Job::encodeInput(plan::Party party, const values::Document &input) const {
  return values::encode(input, plan::fieldsOf(plan_->inputs, party), plan_->variableNames(), sizes_,
                        plan_->filling);
}

std::string Job::formatOutput(plan::Party party, const SecretBits &bits) const {
  return values::formatJson(bits, plan::fieldsOf(plan_->outputs, party), sizes_);
}

} // namespace wavegate::driver
