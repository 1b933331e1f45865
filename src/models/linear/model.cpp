#include "sgdphase/models/linear/model.hpp"

#include "sgdphase/models/linear/landscape.hpp"
#include "sgdphase/models/linear/paths/system.hpp"
#include "sgdphase/paths/module.hpp"
#include "sgdphase/problem/input_law.hpp"

namespace sgdphase {
namespace {

template <class Dense>
std::vector<double> entries_of(const Dense& dense) {
  return {dense.data(), dense.data() + dense.size()};
}

Eigen::Map<const RowMatrix> layer_of(NetworkShape shape, const std::vector<double>& w, int layer) {
  return {&w[shape.offset(layer)], shape.rows(layer), shape.columns(layer)};
}

/// u_l = W_L ⋯ W_l for l = 1 to L + 1. The first is β.
std::vector<Vector> backward_vectors(NetworkShape shape, const std::vector<double>& w) {
  std::vector<Vector> u(shape.depth + 1, Vector::Ones(1));
  for (int l = shape.depth - 1; l >= 0; --l) u[l] = layer_of(shape, w, l).transpose() * u[l + 1];
  return u;
}

/// λ_max of Σ ‖u_{l+1}‖² P_lᵀ (I − û_l û_lᵀ) P_l, where P_l = W_{l−1} ⋯ W_1.
double unmodelled_part(NetworkShape shape, const std::vector<double>& w) {
  Matrix below = layer_of(shape, w, 0);
  if (below.isZero(0)) return 0;
  const std::vector<Vector> u = backward_vectors(shape, w);
  Matrix sum = Matrix::Zero(shape.dim, shape.dim);
  for (int l = 1; l < shape.depth; ++l) {
    const Vector direction = u[l].normalized();
    const Matrix across = below - direction * (direction.transpose() * below);
    sum += u[l + 1].squaredNorm() * across.transpose() * across;
    below = layer_of(shape, w, l) * below;
  }
  return symmetric_eigenvalues(sum).maxCoeff();
}

class LinearModel final : public Model {
 public:
  LinearModel(const ModelSettings& settings, const Data& data)
      : settings_(settings), data_(data), law_(data), inputs_(whiten(law_)) {}

  Start start(Site site) const override {
    const NetworkShape shape = shape_at(site);
    std::vector<double> w0 = network_start(settings_, data_.dim, site);
    const Vector beta = backward_vectors(shape, w0).front();
    const double f0 = (law_.root().transpose() * (beta - as_vector(data_.beta))).squaredNorm();
    const double sharpness = linear_sharpness(law_, data_.beta, shape, w0);
    return {std::move(w0), f0, sharpness};
  }

  std::unique_ptr<Landscape> landscape(Site site) const override {
    return linear_landscape(law_, data_.beta, shape_at(site),
                            network_start(settings_, data_.dim, site), settings_.init, site);
  }

  std::unique_ptr<Simulator> simulator(Site site) const override {
    const std::vector<double> w0 = network_start(settings_, data_.dim, site);
    const auto first_layer = layer_of(shape_at(site), w0, 0);
    const Vector target = law_.basis().transpose() * as_vector(data_.beta);
    LinearSystem system{.inputs = &inputs_,
                        .shape = {law_.rank(), settings_.width, site.depth},
                        .start = entries_of(RowMatrix(first_layer * law_.basis())),
                        .target = entries_of(target),
                        .constant_start = settings_.init == Init::constant};
    system.start.insert(system.start.end(), w0.begin() + first_layer.size(), w0.end());
    system.unmodelled = unmodelled_part(system.shape, system.start);
    // Thousands of roundings of the weights leave β this far from where it should be.
    const double resolution = 1e-14 * target.norm();
    return std::make_unique<Simulator>(load_kernel("linear", system),
                                       square(resolution) * law_.eigenvalues().maxCoeff());
  }

 private:
  NetworkShape shape_at(Site site) const { return {data_.dim, settings_.width, site.depth}; }

  const ModelSettings& settings_;
  const Data& data_;
  InputLaw law_;
  WhitenedInputs inputs_;
};

}  // namespace

WhitenedInputs whiten(const InputLaw& law) {
  const Vector relative = law.eigenvalues() / law.eigenvalues().maxCoeff();
  // noise() is self-adjoint, so Tr(M C(y)) = yᵀ noise(M) y.
  const auto largest_trace = [&](const Vector& diagonal) {
    return std::max(symmetric_eigenvalues(law.noise(diagonal.asDiagonal())).maxCoeff(), 0.0);
  };
  return {
      .law = law.law(),
      .full_dim = law.dim(),
      .eigenvalues = entries_of(law.eigenvalues()),
      .kappa = law.kappa(),
      .rows = {law.whitened_rows().data(), static_cast<std::size_t>(law.whitened_rows().size())},
      .fourth_moments = {law.fourth_moments().data(),
                         static_cast<std::size_t>(law.fourth_moments().size())},
      .first_noise_moment = largest_trace(relative),
      .second_noise_moment = largest_trace(relative.cwiseAbs2())};
}

std::unique_ptr<Model> linear_model(const ModelSettings& settings, const Data& data) {
  return std::make_unique<LinearModel>(settings, data);
}

}  // namespace sgdphase
