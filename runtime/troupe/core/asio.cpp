// Asio's compiled half, built once here instead of in every file that includes it.
#include <boost/asio/impl/src.hpp>
