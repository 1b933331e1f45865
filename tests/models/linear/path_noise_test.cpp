#include <doctest/doctest.h>

#include <random>

#include "sgdphase/models/linear/paths/linear_sde.hpp"
#include "sgdphase/problem/input_law.hpp"

namespace sgdphase {
namespace {

/// F Fᵀ for the linear map F that `draw` applies.
template <class Draw>
Matrix covariance_of_draws(int dim, int normals, Draw draw) {
  const Eigen::MatrixXf identity = Eigen::MatrixXf::Identity(normals, normals);
  Matrix factor(dim, normals);
  for (int k = 0; k < normals; ++k) draw(identity.col(k).data(), factor.col(k).data());
  return factor * factor.transpose();
}

TEST_CASE("the steppers' noise has the law's covariance, and its extrapolation") {
  std::mt19937 random(5);
  const auto normal = [&] { return std::normal_distribution()(random); };
  int extrapolations = 0;
  for (int round = 0; round < 100; ++round) {
    Data data;
    data.law = static_cast<Law>(round % 5);
    data.dim = 1 + random() % 6;
    data.spectrum.assign(data.dim, 1);
    data.labels.resize(2 + random() % 30);
    data.inputs.resize(data.dim * data.samples());
    std::ranges::generate(data.inputs, normal);
    const InputLaw law(data);
    const WhitenedInputs inputs = whiten(law, data);
    const int dim = law.rank();
    const Vector y0 = Vector::NullaryExpr(dim, normal);
    const Vector y1 = 0.9 * y0 + 0.05 * Vector::NullaryExpr(dim, normal);
    const Vector p = Vector::NullaryExpr(dim, normal);
    const Matrix C0 = law.noise(y0 * y0.transpose()), C1 = law.noise(y1 * y1.transpose());

    const auto noise = make_noise<double>(inputs);
    const bool from_rows = dynamic_cast<RowNoise<double>*>(noise.get()) != nullptr;
    // The rows' terms are in single precision.
    const double rounding = from_rows
                                ? 1e-6 * (C0.trace() + y0.squaredNorm()) * (1 + p.squaredNorm())
                                : 1e-10 * y0.squaredNorm();
    noise->set(0, y0.data(), y0.squaredNorm());
    noise->set(1, y1.data(), y1.squaredNorm());
    CHECK(std::abs(noise->variance(1, p.data()) - p.dot(C1 * p)) < rounding);
    CHECK((covariance_of_draws(dim, noise->normal_count(),
                               [&](auto z, auto out) { noise->draw(z, out); }) -
           C0)
              .norm() < rounding);
    CHECK(std::abs(noise->trace(p.data()) - p.dot(C0.diagonal())) < rounding);
    const Matrix extrapolated = 2 * C1 - square(0.9) * C0;
    if (symmetric_eigenvalues(extrapolated).minCoeff() < 1e-6) continue;
    ++extrapolations;
    const auto draw = [&](auto z, auto out) { noise->draw_extrapolated(0.9, z, out); };
    // Drawn from the rows, it is right only to first order in the change of y.
    const double second_order = 2 * (dim + 2) * (y1 - 0.9 * y0).squaredNorm();
    CHECK((covariance_of_draws(dim, noise->normal_count(), draw) - extrapolated).norm() <
          (from_rows ? second_order : rounding));
  }
  CHECK(extrapolations > 50);
}

}  // namespace
}  // namespace sgdphase
