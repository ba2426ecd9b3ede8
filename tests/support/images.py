import io

from PIL import Image


def png(size=(64, 48), colour="teal"):
    output = io.BytesIO()
    Image.new("RGB", size, colour).save(output, "PNG")
    return output.getvalue()
