/* A test program: Thrust's templates make all of its CUDA calls. */
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

enum { WORDS = 4096, STEPS = 5 };

struct Double {
    __device__ int operator()(int value) const
    {
        return 2 * value;
    }
};

int main()
{
    thrust::device_vector<int> words(WORDS);
    thrust::sequence(words.begin(), words.end());
    for (int step = 0; step < STEPS; step++) {
        /* [transform] */
        thrust::transform(words.begin(), words.end(), words.begin(), Double());
    }
    /* [reduce] */
    const int sum = thrust::reduce(words.begin(), words.end());
    return sum != (WORDS * (WORDS - 1) / 2) << STEPS;
}
