# Writes the archives in this folder with NumPy itself: python3 make.py
import numpy as np

base = np.arange(24).reshape(2, 3, 4)
arrays = {'scalar': np.float32(0.5), 'empty': np.zeros((3, 0), 'f4')}
for code in ['f8', 'f4', 'f2', 'i8', 'i4', 'i2', 'i1', 'u8', 'u4', 'u2', 'u1']:
    values = base if code[0] == 'u' else base - 12
    arrays[f'{code}-little-c'] = values.astype('<' + code)
    arrays[f'{code}-big-fortran'] = np.asfortranarray(values.astype('>' + code))
np.savez('stored.npz', **arrays)
np.savez_compressed('compressed.npz', **arrays)
