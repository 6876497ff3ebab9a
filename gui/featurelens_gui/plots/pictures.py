"""Arrays of pixels as Qt's images."""

import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtGui import QImage


def to_image(pixels: np.ndarray) -> QImage:
    """From uint8 height × width × 3, or × 4 with premultiplied alpha."""
    height, width, channels = pixels.shape
    form = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888_Premultiplied
    return QImage(np.ascontiguousarray(pixels).data, width, height, width * channels, form).copy()


def enlarged(pixels: np.ndarray, side: int) -> QImage:
    """Fitted to a square. Pixels of a tiny image stay sharp squares; other images are scaled smoothly."""
    tiny = side > 3 * max(pixels.shape[:2])
    how = Qt.TransformationMode.FastTransformation if tiny else Qt.TransformationMode.SmoothTransformation
    return to_image(pixels).scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio, how)


def inline(image: QImage) -> str:
    """Markup for an image in a tooltip."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return f"<img src='data:image/png;base64,{bytes(buffer.data().toBase64().data()).decode()}'>"
