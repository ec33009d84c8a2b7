"""Trains a small classifier on the MNIST file that the first argument names."""

import sys

import horovod.tensorflow.keras as hvd
import numpy as np
import tensorflow as tf

hvd.init()
tf.config.set_visible_devices(tf.config.list_physical_devices("GPU")[hvd.local_rank()], "GPU")
with np.load(sys.argv[1]) as data:
    share = slice(hvd.rank(), None, hvd.size())
    images, labels = data["x_train"][share] / 255, data["y_train"][share]

model = tf.keras.Sequential([tf.keras.layers.Flatten(), tf.keras.layers.Dense(10)])
model.compile(
    optimizer=hvd.DistributedOptimizer(tf.keras.optimizers.Adam()),
    loss=tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True),
)
callbacks = [hvd.callbacks.BroadcastGlobalVariablesCallback(0)]
model.fit(images, labels, epochs=2, callbacks=callbacks, verbose=2 if hvd.rank() == 0 else 0)
